FROM python:3.13.1-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/roundproof && /opt/roundproof/bin/pip install --no-cache-dir '/source[s3]'

FROM python:3.13.1-slim-bookworm
COPY --from=build /opt/roundproof /opt/roundproof
RUN useradd --system --uid 10001 roundproof && install --directory --owner roundproof /data
ENV PATH=/opt/roundproof/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
ENTRYPOINT ["roundproof"]
CMD ["--help"]
