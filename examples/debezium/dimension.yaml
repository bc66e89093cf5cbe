# yaml-language-server: $schema=../../docs/definition.schema.json
dimension: shop_customer
key:
  customer_id: int
sources:
  customer:
    topic: cdc.shop.customer
    envelope: debezium
    snapshot_time: updated_at    # without it, history starts when the connector did
    required: true
    attributes:
      name: text
      status: text
      credit: numeric(10,2)
  address:
    topic: cdc.shop.address
    envelope: debezium
    snapshot_time: updated_at
    row_key: address_id          # a delete shows only this, and an update does not show the old customer
    attributes:
      city: text
      notes: text
