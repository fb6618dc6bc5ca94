# The manifests of ../kubernetes, with a token and TLS. docs/reference/deploy.md shows how to make the two
# Secrets, and prometheus.yaml has the job that scrapes these pods.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
patches:
  - path: deployment.yaml
