# A customer dimension from four satellites that share one business key.
dimension: customer
key:
  customer_id: bigint
sources:
  profile:
    topic: customer.profile
    time: changed_at
    delete_when: {op: delete}
    required: true                  # a customer exists only while it has a profile
    attributes:
      name: {type: text, scd: 1}    # a corrected name replaces the old one in every row
  address:
    topic: customer.address
    time: changed_at
    attributes:
      city: text
  loyalty:
    topic: customer.loyalty
    time: changed_at
    attributes:
      tier: text
  credit:
    topic: customer.credit
    time: changed_at
    attributes:
      credit: numeric(10,2)
