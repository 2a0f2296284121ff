# The supervisor, with its keys, logs and projects. Its account has no rights in this namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: stell
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: supervisor
  namespace: stell
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: supervisor
  namespace: stell-agents
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: supervisor
subjects:
  - kind: ServiceAccount
    name: supervisor
    namespace: stell
---
apiVersion: v1
kind: Service
metadata:
  name: supervisor
  namespace: stell
spec:
  selector:
    app.kubernetes.io/name: stell
    app.kubernetes.io/component: supervisor
  ports:
    - name: api
      port: 7836
      targetPort: api
---
# `kubectl port-forward` needs no rule. For a load balancer, add one with your clients' addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-from-subagents
  namespace: stell
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: stell-agents
          podSelector:
            matchLabels:
              app.kubernetes.io/component: worker
      ports:
        - port: 7836
---
# Unlike a Deployment, it never starts a pod while the last one may still be writing the logs.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: supervisor
  namespace: stell
spec:
  replicas: 1
  serviceName: supervisor
  # Otherwise a pod with a wrong image would never be replaced by one with the right one.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: stell
      app.kubernetes.io/component: supervisor
  template:
    metadata:
      labels:
        app.kubernetes.io/name: stell
        app.kubernetes.io/component: supervisor
    spec:
      serviceAccountName: supervisor
      enableServiceLinks: false
      # The pause container is then the first process, and collects orphans.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        # Otherwise each start would make every file group-writable, keys and projects too.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: supervisor
          image: registry.example.com/stell:0.1.0
          command: [stell, serve]
          workingDir: /home/stell
          env:
            - { name: HOME, value: /home/stell }
          envFrom:
            - secretRef: { name: keys, optional: true }
          ports:
            - { name: api, containerPort: 7836 }
          startupProbe:
            tcpSocket: { port: api }
            periodSeconds: 1
            failureThreshold: 120
          # The top agent's commands run here too.
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 8Gi }
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: home, mountPath: /home/stell }
            - { name: settings, mountPath: /etc/stell, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: settings
          configMap: { name: settings }
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
