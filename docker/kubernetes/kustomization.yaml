apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: exampled
    includeSelectors: true
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - network-policy.yaml
images:
  - name: exampled
    newName: exampled # Where you pushed the image.
    newTag: 2.0.0
configMapGenerator:
  # Its name ends in a hash of the files, so a change is a rollout, which a bad spec cannot pass.
  - name: exampled
    files:
      - exampled.json
      - specs/demo.json
