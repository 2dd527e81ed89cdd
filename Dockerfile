FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/portent ./cmd/portent \
	&& mkdir /out/data /out/backups

# This base has root certificates and the user 65532, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/portent /usr/local/bin/portent
# A new volume takes the owner of the folder on which it is mounted.
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/backups /backups
USER 65532:65532
VOLUME /data
# On this address the server refuses to start without a token.
ENV PORTENT_LISTEN=:8080 PORTENT_DATA=/data PORTENT_LOG_FORMAT=json
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/portent"]
CMD ["serve"]
