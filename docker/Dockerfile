# Build from the repository's root: docker build -f docker/Dockerfile -t risorius .

FROM python:3.13-slim AS build
ENV PATH=/opt/risorius/venv/bin:$PATH \
    RISORIUS_NETWORKS_DIR=/opt/risorius/networks \
    NUMBA_CACHE_DIR=/opt/risorius/kernels
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE NOTICE ./
COPY model_store model_store
COPY service service
COPY training training
COPY docker/entrypoint.sh docker/healthcheck.py /opt/risorius/
RUN python -m venv /opt/risorius/venv \
    && pip install --no-cache-dir --constraint constraints.txt . \
    && risorius models fetch \
    && python -c "import risorius; risorius.Analyzer().warm_up()" \
    && chmod -R a+rX /opt/risorius

FROM python:3.13-slim
COPY --from=build /opt/risorius /opt/risorius
ENV PATH=/opt/risorius/venv/bin:$PATH \
    RISORIUS_NETWORKS_DIR=/opt/risorius/networks \
    RISORIUS_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["python", "/opt/risorius/healthcheck.py"]
ENTRYPOINT ["sh", "/opt/risorius/entrypoint.sh"]
CMD ["serve"]
