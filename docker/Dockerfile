# From the repository's root: docker build -f docker/Dockerfile -t exampled .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends cmake g++ gcc libbrotli-dev libc6-dev \
        libgnutls28-dev libhighwayhash-dev libisal-dev libjansson-dev libjpeg-dev \
        libmicrohttpd-dev libpng-dev libprotobuf-c-dev libsnappy-dev libzstd-dev ninja-build \
        pkg-config protobuf-c-compiler
WORKDIR /source
COPY . .
RUN cmake -S . -B build -G Ninja -DEXAMPLED_INSTALL=OFF \
    && cmake --build build --target exampled exampled-io_library \
    && install -D -s build/exampled /image/usr/bin/exampled \
    && install -D -m 644 LICENSE /image/usr/share/doc/exampled/copyright \
    && install -D -m 644 config/exampled.json /image/etc/exampled/exampled.json \
    && install -d -m 1777 /image/tmp \
    && docker/collect-runtime build/exampled build/libexampled-io.so /image

FROM scratch
LABEL org.opencontainers.image.title="exampled" \
      org.opencontainers.image.description="Decodes tf.Example records into tensors" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /image /
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
# These are defaults, so a configuration file overrides them.
ENV EXAMPLED_DEFAULT_LISTEN=0.0.0.0:8080 EXAMPLED_DEFAULT_ADMIN_LISTEN=0.0.0.0:9780
EXPOSE 8080 9780
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s \
    CMD ["/usr/bin/exampled", "health", "--config", "/etc/exampled/exampled.json"]
ENTRYPOINT ["/usr/bin/exampled"]
CMD ["serve", "--config", "/etc/exampled/exampled.json"]
