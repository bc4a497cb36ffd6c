apiVersion: v1
kind: ServiceAccount
metadata:
  name: autoscaler
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
spec:
  selector:
    matchLabels: {app: autoscaler}
  template:
    metadata:
      labels: {app: autoscaler}
    spec:
      serviceAccountName: autoscaler
      containers:
      - name: main
        image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.0
        command: [./cluster-autoscaler, --cloud-provider=aws]
        resources:
          requests: {cpu: 100m, memory: 600Mi}
        volumeMounts:
        - {name: certs, mountPath: /etc/ssl/certs/ca-certificates.crt}
      volumes:
      - name: certs
        hostPath: {path: /etc/ssl/certs/ca-bundle.crt}
