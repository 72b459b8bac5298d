# Written to ~/.kube/config, with each context that is asked for, when a configuration has `config_path`.
kubeconfig:
  apiVersion: v1
  kind: Config
  current-context: default
  clusters: [{name: stub, cluster: {server: "https://kubernetes.test"}}]
  users: [{name: stub, user: {token: placeholder}}]

cannot_sign_in:
  "cannot create REST client: no client config|no configuration has been provided": >-
    it needs a cluster: give the provider a `host`, and answer its calls under `replies`
  "config_paths?' refers to an invalid path|context .* does not exist|context was not found|stat \\S*kube\\S*: no such file": >-
    it reads a kubeconfig: give it a made-up one, under `files`
  "getting credentials: exec: ": >-
    it signs in to its cluster with a program that the cell does not have
  "repo \\S+ not found|no cached repo found": >-
    helm needs a chart from a repository that was added by hand
