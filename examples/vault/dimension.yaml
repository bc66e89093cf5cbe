# yaml-language-server: $schema=../../docs/definition.schema.json
# A customer hub's four Data Vault satellites, each dated by its load date.
dimension: vault_customer
key:
  customer_id: bigint
sources:
  details:
    topic: vault.sat_customer_details
    time: load_date
    required: true
    attributes:
      name: {type: text, scd: 1}
  address:
    topic: vault.sat_customer_address
    time: load_date
    attributes:
      city: text
  loyalty:
    topic: vault.sat_customer_loyalty
    time: load_date
    attributes:
      tier: text
  credit:
    topic: vault.sat_customer_credit
    time: load_date
    attributes:
      credit_limit: numeric(10,2)
history:
  lineage: true
tables:
  - name: dw.customer
    identity: customer_sk
    unknown_member: true
    rename: {is_current: is_valid}
facts:
  - table: dw.sales
    key: {customer_id: buyer_id}
    time: sold_at
    reference: customer_sk
