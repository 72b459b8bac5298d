engines:
  terraform:
    # conda-forge has no build of these three; the official source has.
    - {version: 0.9.11, optional: true}
    - {version: 0.10.8, optional: true}
    - {version: 0.11.0, optional: true}
    - every >= 0.11.14
  opentofu: [every]
public: true # nothing in these cases is secret
sources: [conda-forge, official]
