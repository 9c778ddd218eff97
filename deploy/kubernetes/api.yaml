apiVersion: apps/v1
kind: Deployment
metadata:
  name: visword-api
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: visword
      app.kubernetes.io/component: api
  template:
    metadata:
      labels:
        app.kubernetes.io/name: visword
        app.kubernetes.io/component: api
    spec:
      containers:
        - name: visword
          args: [serve, --role, api]
          # A job is admitted by this node's memory limit, so keep it equal to the workers'.
          # The spool holds up to --max-upload (4 GiB) for each upload under way. Storage has no limit,
          # since passing one evicts the pod.
          resources:
            requests: { cpu: "4", memory: 8Gi, ephemeral-storage: 20Gi }
            limits: { cpu: "4", memory: 8Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: visword
spec:
  selector:
    app.kubernetes.io/name: visword
    app.kubernetes.io/component: api
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: visword-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: visword
      app.kubernetes.io/component: api
