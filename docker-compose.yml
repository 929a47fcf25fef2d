name: kairos

x-service: &service
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 5m, max-file: "3" }

services:
  kairos:
    <<: *service
    build: { context: ., target: kairos }
    env_file:
      - { path: .env, required: false }
    environment:
      TZ: ${TZ:-Asia/Shanghai}
      KAIROS_HOME: /data
      KAIROS_WEB__HOST: 0.0.0.0
      KAIROS_WEB__PORT: 8642
      KAIROS_WECHATY__ENDPOINT: ${KAIROS_WECHATY__ENDPOINT:-wechaty:8788}
    ports: ["127.0.0.1:8642:8642"]
    volumes: ["home:/data"]

  # Third-party code: it gets the token and a volume for its login, and none of the home. No port is published.
  wechaty:
    <<: *service
    profiles: [wechaty]
    build: { context: ., target: wechaty }
    environment:
      GATEWAY_TOKEN: ${KAIROS_WECHATY__TOKEN:-}
    volumes: ["wechaty-login:/login"]

volumes:
  home:
  wechaty-login:
