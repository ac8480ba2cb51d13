- id: queuelint
  name: queuelint
  description: Reports the Laravel queue faults that involve a staged file.
  entry: queuelint check
  language: rust
  types: [text]
  require_serial: true

- id: queuelint-all
  name: queuelint
  description: Reports every Laravel queue fault that the baseline does not hold, which also catches deletions.
  entry: queuelint check
  language: rust
  pass_filenames: false
  always_run: true
