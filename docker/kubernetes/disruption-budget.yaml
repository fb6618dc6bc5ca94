apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: exampled
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: exampled
