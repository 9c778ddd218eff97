# What API nodes and workers share; a patch for both Deployments.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # 5 s for the Service to let go of the pod, then up to 25 s for requests to drain.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: visword
          image: visword
          env:
            - name: VISWORD_LOG_FORMAT
              value: json
          envFrom:
            - secretRef:
                name: visword
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: spool, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: spool, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
