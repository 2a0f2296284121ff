# Where subagents work. Whoever may make a Job here can mount any Secret or volume here, so keep
# nothing else in this namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: stell-agents
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: supervisor
  namespace: stell-agents
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, delete]
  # Each pod's credential, which is deleted with its Job.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  # To say why a pod does not start.
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
---
# Nothing comes in. What commands fetch from allowed hosts goes through the supervisor.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-to-the-supervisor
  namespace: stell-agents
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: stell
          podSelector:
            matchLabels:
              app.kubernetes.io/component: supervisor
      ports:
        - port: 7836
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
      ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
