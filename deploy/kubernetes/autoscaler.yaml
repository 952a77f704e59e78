apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: risorius
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: risorius}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    scaleDown: # Slowly, because the streams of each pod that goes must reconnect.
      stabilizationWindowSeconds: 600
      policies:
        - {type: Percent, value: 10, periodSeconds: 120}
