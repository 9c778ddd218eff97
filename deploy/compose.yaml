# Several nodes on one host: an API node, two workers, PostgreSQL, and SeaweedFS as S3.
# docs/deployment.md says how to start it.
name: visword

x-node: &node
  build: ..
  restart: unless-stopped
  # Requests drain for up to 25 s.
  stop_grace_period: 30s
  mem_limit: 4g
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    VISWORD_API_KEY: ${VISWORD_API_KEY:?set it in deploy/.env}
    VISWORD_DATABASE_URL: postgres://visword:${POSTGRES_PASSWORD}@postgres/visword
    VISWORD_STORE_URL: s3://visword
    AWS_ENDPOINT: http://s3:8333
    AWS_REGION: us-east-1
    AWS_ACCESS_KEY_ID: visword
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY}
  depends_on:
    postgres:
      condition: service_healthy
    bucket:
      condition: service_completed_successfully

services:
  api:
    <<: *node
    command: [serve, --role, api]
    ports: ["8080:8080"]

  worker:
    <<: *node
    command: [serve, --role, worker, --workers, "1"]
    scale: 2
    cpus: 2

  postgres:
    image: docker.io/library/postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: visword
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, visword]
      interval: 2s
      retries: 30

  s3:
    image: &seaweedfs docker.io/chrislusf/seaweedfs:4.18
    restart: unless-stopped
    entrypoint: [weed]
    # The master, volume and filer ports ask for no key, so they stay on this container's loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
      -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: visword
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in deploy/.env}
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 60

  bucket:
    image: *seaweedfs
    network_mode: service:s3
    # SeaweedFS holds back writes for 15 s after it starts.
    entrypoint:
      - sh
      - -c
      - echo s3.bucket.create -name visword | weed shell -master=127.0.0.1:9333 && sleep 15
    depends_on:
      s3:
        condition: service_healthy

volumes:
  postgres:
  s3:
