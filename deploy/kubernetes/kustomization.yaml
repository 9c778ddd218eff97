# API nodes and workers, on a PostgreSQL and an S3 bucket that exist already.
# docs/deployment.md says how to make the Secret that they read.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - api.yaml
  - worker.yaml

patches:
  - path: node.yaml
    target:
      kind: Deployment

images:
  - name: visword
    newName: registry.example.com/visword
    newTag: 0.1.0
