apiVersion: apps/v1
kind: Deployment
metadata:
  name: risorius
spec: # The autoscaler sets the number of replicas.
  strategy:
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would set RISORIUS_PORT to a URL.
      terminationGracePeriodSeconds: 30 # The pause below, then a drain of up to 10 s.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: risorius}
      containers:
        - name: risorius
          image: risorius
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef: {name: risorius}
          env:
            - name: RISORIUS_API_KEYS # Required, because any pod in the cluster can reach this one.
              valueFrom:
                secretKeyRef: {name: risorius-keys, key: keys}
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 2Gi} # No CPU limit: throttling stalls frames for up to 100 ms.
          startupProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5} # Until proxies stop sending here, or streams would come back.
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 64Mi}
