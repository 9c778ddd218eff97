ARG BUILD_IMAGE=docker.io/library/rust:1.100-slim-trixie
ARG RUNTIME_IMAGE=docker.io/library/debian:trixie-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /visword
ENV CARGO_PROFILE_RELEASE_STRIP=symbols
RUN apt-get update \
    && apt-get install -y --no-install-recommends libheif-dev pkgconf \
    && rm -rf /var/lib/apt/lists/*

# The dependencies get a layer of their own, which a change to the source leaves cached.
COPY Cargo.toml Cargo.lock ./
COPY crates/core/Cargo.toml crates/core/
COPY crates/formats/Cargo.toml crates/formats/
COPY crates/local/Cargo.toml crates/local/
COPY crates/photos/Cargo.toml crates/photos/
COPY crates/retrieval/Cargo.toml crates/retrieval/
COPY python/Cargo.toml python/
RUN mkdir src /empty \
    && for crate in crates/* python; do mkdir "$crate/src" && touch "$crate/src/lib.rs"; done \
    && echo 'fn main() {}' > src/main.rs \
    && cargo build --release --locked --features heif

COPY crates crates
COPY migrations migrations
COPY samples samples
COPY src src
# Copied files keep their times, so cargo would take the placeholders' builds for fresh.
RUN touch src/main.rs crates/*/src/lib.rs && cargo build --release --locked --features heif

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title="visword" \
      org.opencontainers.image.description="Visual vocabularies with exact nearest-word lookups" \
      org.opencontainers.image.licenses="MIT"

# libheif, with its decoders for HEIC and AVIF.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libheif1 libheif-plugin-libde265 libheif-plugin-dav1d \
    && rm -rf /var/lib/apt/lists/*

# For S3 over HTTPS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# A new volume takes its owner from the folder that it covers.
COPY --from=build --chown=10001:10001 /empty /data
COPY --from=build /visword/target/release/visword /usr/local/bin/

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV VISWORD_LISTEN=0.0.0.0:8080 VISWORD_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=6s --start-period=30s CMD ["visword", "health"]
ENTRYPOINT ["visword"]
CMD ["serve"]
