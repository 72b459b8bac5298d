title: Replacing a local_file with create_before_destroy leaves no file
issue: https://github.com/hashicorp/terraform-provider-local/issues/146
tags: [local, silent, apply, lifecycle]
# The new file and the old one have one name, so destroying the old removes the new.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  local: [2.2.3, 2.9.0]
steps:
  - {run: apply, vars: {mode: "0644"}}
  - {run: apply, vars: {mode: "0600"}}
expect:
  - bug: true
    files: {note.txt: null}
