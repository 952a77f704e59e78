apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: risorius
spec:
  maxUnavailable: 10% # Rounded up, so one pod can always go.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: risorius}
