# A team's server; docs/team.md says how to run it.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /miniclaw ./cmd/miniclaw && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /miniclaw /miniclaw
COPY --from=build --chown=65532:65532 /data /data
ENV HOME=/data MINICLAW_HOME=/data
USER 65532:65532
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/miniclaw"]
CMD ["serve"]
