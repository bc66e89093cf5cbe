dimension: stored
key: {id: int}
sources:
  core:
    topic: core
    time: at
    delete_when: {colour: "-"}
    attributes: {colour: {type: text, previous: last_colour}, price: {type: numeric, scd: 1}}
  place:
    topic: place
    envelope: debezium
    row_key: pk
    attributes: {city: text, notes: jsonb}
history: {lineage: true, deleted_rows: true}
tables: [{identity: sk, unknown_member: true}, {shape: nested}]
