FROM python:3.12-slim AS build
RUN python -m venv /opt/venv
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY cen_core cen_core
COPY server server
COPY tools tools
RUN /opt/venv/bin/pip install --no-cache-dir --constraint requirements.lock ".[postgres]"
RUN HF_HOME=/opt/models /opt/venv/bin/cen-memory models && chmod -R a+rX /opt/models

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home cen && install -d -o cen -m 700 /data
COPY --from=build /opt/venv /opt/venv
COPY --from=build /opt/models /opt/models
COPY config/healthcheck.py /opt/healthcheck.py
ENV PATH=/opt/venv/bin:$PATH HF_HOME=/opt/models HF_HUB_OFFLINE=1 CEN_HOME=/data CEN_HOST=0.0.0.0
USER cen
VOLUME /data
EXPOSE 8765
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s CMD ["python", "/opt/healthcheck.py"]
ENTRYPOINT ["cen-memory"]
# Over HTTP it needs CEN_TOKEN. For stdio: docker run -i --rm -v cen-memory:/data IMAGE serve
CMD ["serve", "--http"]
