# yaml-language-server: $schema=../../docs/definition.schema.json
# An employee master in all three shapes.
dimension: employee
key:
  employee_id: int
sources:
  person:
    topic: hr.person
    time: changed_on
    delete_when: {action: leave}
    required: true
    attributes:
      name: {type: text, scd: 1}
  job:
    topic: hr.job
    time: changed_on
    attributes:
      department: text
      salary: numeric(10,2)
history:
  grain: day
tables:
  - name: hr.employee_history
    time_type: date
    open_end: none
    rename: {from_ts: created_at, to_ts: expired_at}
    omit: [version_id, is_current]
  - name: hr.employee
    shape: current
  - name: hr.employee_file
    shape: nested
    omit: [version_id]
    history_columns: [department]
