apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, autoscaler.yaml, disruption-budget.yaml]
labels:
  - pairs: {app.kubernetes.io/name: risorius}
    includeSelectors: true
images:
  - name: risorius
    newName: registry.example/risorius # Where you pushed the image.
    newTag: 0.2.0
configMapGenerator:
  - name: risorius
    literals:
      - RISORIUS_WORKERS=2 # One for each requested core.
      - RISORIUS_MAX_STREAMS=14 # What a pod can keep up with; see the sizing guide.
