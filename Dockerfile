FROM python:3.13-slim

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY topicstream topicstream
RUN pip install --no-cache-dir --constraint constraints.txt .

RUN useradd --system --uid 1000 topicstream && install -d -o topicstream /data
USER topicstream
WORKDIR /data
# The kernels are compiled for the processor that runs them, so their cache belongs with the data.
ENV TOPICSTREAM_DATA=/data TOPICSTREAM_LOG_FORMAT=json NUMBA_CACHE_DIR=/data/kernels
VOLUME /data
EXPOSE 8000

ENTRYPOINT ["topicstream"]
CMD ["serve", "--host", "0.0.0.0", "--token-file", "/data/token"]
