# A supervisor and a place for its subagents. docs/deploying.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - agents.yaml
  - supervisor.yaml
# Its name ends in a hash of the file, so a change of the settings restarts the supervisor.
configMapGenerator:
  - name: settings
    namespace: stell
    files: [config.toml]
