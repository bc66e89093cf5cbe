# Workers with the sink, for those who have no Connect cluster. They need the Secret of run.yaml, and:
#   kubectl create configmap dimstream-connect --from-file=connect.properties
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dimstream-connect
spec:
  replicas: 2
  selector:
    matchLabels: {app: dimstream-connect}
  template:
    metadata:
      labels: {app: dimstream-connect}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: connect
          image: dimstream-connect:0.1.0
          # Workers pass requests on to each other, and a pod's host name is not in DNS.
          command:
            - sh
            - -c
            - >-
              { cat /config/connect.properties; echo; echo "rest.advertised.host.name=$POD_IP"; } >/tmp/connect.properties &&
              exec /opt/kafka/bin/connect-distributed.sh /tmp/connect.properties
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: KAFKA_HEAP_OPTS, value: -Xmx1g}
          envFrom:
            - secretRef: {name: dimstream}
          ports:
            - {name: rest, containerPort: 8083}
          readinessProbe:
            httpGet: {path: /health, port: rest}
            timeoutSeconds: 15
          resources:
            requests: {cpu: "1", memory: 1536Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
      volumes:
        - name: config
          configMap: {name: dimstream-connect}
---
apiVersion: v1
kind: Service
metadata:
  name: dimstream-connect
spec:
  selector: {app: dimstream-connect}
  ports:
    - {name: rest, port: 8083}
