# From the top of the repository: docker build -f deploy/Dockerfile -t pokea .
FROM golang:1.27-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

FROM debian:trixie-slim
# PostgreSQL is here for pokea backup and restore, and to be the built-in database when DATABASE_URL is unset.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
 && echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.d/none.conf \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates curl postgresql-17 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /var/lib/pokea --shell /usr/sbin/nologin pokea \
 && install -d -o pokea -g pokea -m 700 /var/lib/pokea
COPY --from=build /src/bin/pokea /src/bin/embedded-postgres /usr/local/bin/
USER 10001:10001
ENV POKEA_ADDR=:8080 POKEA_DATA_DIR=/var/lib/pokea
VOLUME /var/lib/pokea
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD curl -fsS "http://127.0.0.1:${POKEA_ADDR##*:}/readyz" || exit 1
ENTRYPOINT ["pokea"]
CMD ["serve"]
