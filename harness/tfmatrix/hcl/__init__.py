"""Reading and editing HCL and its JSON form. Nothing else imports the parser, and nothing here does I/O."""
