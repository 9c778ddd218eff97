apiVersion: apps/v1
kind: Deployment
metadata:
  name: visword-worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: visword
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: visword
        app.kubernetes.io/component: worker
    spec:
      containers:
        - name: visword
          args: [serve, --role, worker, --workers, "1"]
          # A job takes all these cores, and must fit this memory. A worker spools no uploads, so its
          # storage is for logs.
          resources:
            requests: { cpu: "4", memory: 8Gi, ephemeral-storage: 1Gi }
            limits: { cpu: "4", memory: 8Gi }
