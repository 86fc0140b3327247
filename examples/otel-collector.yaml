# Ships the audit log to an OTLP endpoint with the OpenTelemetry Collector's contrib distribution.
# Run it as the account that owns the state directory:
#
#   export ELICIT_HOOK_STATE=~/.local/state/elicit-hook
#   export OTELCOL_STORAGE=~/.local/state/otelcol
#   export OTEL_EXPORTER_OTLP_ENDPOINT=https://otlp.example.com:4318
#   otelcol-contrib --config otel-collector.yaml
#
# Each body is a line exactly as stored, and they are sent in order, so the chain can be checked from
# the shipped copy. The record's fields are its attributes. A request that is retried may arrive
# twice; hostname, user and seq identify a record.
#
# Written for release 0.165. Older releases call file_log "filelog" and otlp_http "otlphttp".

extensions:
  # Keeps how far each segment was read, and what is not sent yet, across restarts.
  file_storage:
    directory: ${env:OTELCOL_STORAGE}
    create_directory: true
    directory_permissions: "0700"

receivers:
  file_log:
    include: ["${env:ELICIT_HOOK_STATE}/audit/*.jsonl"]
    start_at: beginning
    storage: file_storage
    max_log_size: 1MiB # the longest record
    max_concurrent_files: 2 # half of these are read at once, so segments do not interleave
    preserve_trailing_whitespaces: true # a line that a crash cut short may end in a space
    retry_on_failure: # when the queue is full, wait: the log loses nothing meanwhile
      enabled: true
      max_elapsed_time: 0
    resource:
      service.name: elicit-hook
    operators:
      # A line that a crash cut short does not parse, and is sent as it is.
      - type: json_parser
        parse_ints: true
        timestamp:
          parse_from: attributes.time
          layout_type: gotime
          layout: "2006-01-02T15:04:05.000Z07:00"

exporters:
  otlp_http:
    endpoint: ${env:OTEL_EXPORTER_OTLP_ENDPOINT}
    sending_queue:
      storage: file_storage
      num_consumers: 1 # concurrent requests would overtake each other
    retry_on_failure:
      max_elapsed_time: 0 # never give up

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [file_log]
      exporters: [otlp_http]
  telemetry:
    metrics:
      level: none
