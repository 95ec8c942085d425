# Prometheus alert rules. They expect every Pokea process to be scraped, in a job named pokea.
groups:
  - name: pokea
    rules:
      - alert: PokeaDown
        expr: up{job="pokea"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: PokeaNoIngress
        expr: absent(pokea_role{role="ingress"})
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "No process takes callbacks."}
      - alert: PokeaNoWorker
        expr: absent(pokea_role{role="worker"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No process delivers events or looks payments up."}
      - alert: PokeaPostgresDown
        expr: pokea_postgres_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot write to PostgreSQL, so callbacks are refused."}
      - alert: PokeaRedisDown
        expr: pokea_redis_up == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} cannot reach Redis. Deliveries wait for the sweep."}
      - alert: PokeaCallbacksRefused
        expr: sum(increase(pokea_callbacks_total{status=~"5.."}[5m])) > 0
        labels: {severity: critical}
        annotations: {summary: "Callbacks were answered 5xx. Check PostgreSQL and the shops' storage quotas."}
      - alert: PokeaCallbacksSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(pokea_callback_duration_seconds_bucket[5m]))) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "One callback in a hundred takes over a second. MTN gives up after two."}
      - alert: PokeaDeliveriesLate
        expr: max(pokea_delivery_lag_seconds) > 60
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "An event for a working endpoint has waited {{ $value | humanizeDuration }}."}
      - alert: PokeaLookUpsLate
        expr: max(pokea_look_ups_overdue) > 100
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} look-ups are over a minute late."}
      - alert: PokeaDeadLettersGrowing
        expr: max(pokea_deliveries_dead) - max(pokea_deliveries_dead offset 1h) > 0
        labels: {severity: info}
        annotations: {summary: "{{ $value }} more dead letters than an hour ago. The operator's page names the shops."}
      - alert: PokeaEventsUndelivered
        expr: max(pokea_oldest_undelivered_seconds) > 86400
        for: 5m
        labels: {severity: info}
        annotations: {summary: "An event has been undelivered for {{ $value | humanizeDuration }}."}
      - alert: PokeaProviderFailing
        expr: >-
          max by (provider) (pokea_recent_look_ups{outcome="error"}) > 20
          and max by (provider) (pokea_recent_look_ups{outcome="error"}) > 0.25 * max by (provider) (pokea_recent_look_ups{outcome="answered"})
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over a fifth of recent look-ups at {{ $labels.provider }} have failed."}
      - alert: PokeaProviderRefusing
        expr: max by (provider) (pokea_recent_look_ups{outcome="refused"}) > 20
        for: 10m
        labels: {severity: info}
        annotations: {summary: "{{ $labels.provider }} refuses a shop's credentials or this installation's address."}
      - alert: PokeaQueuesUnmeasured
        expr: pokea_postgres_up == 1 unless pokea_deliveries_pending
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} cannot read the queues in time, so their alerts are blind."}
      - alert: PokeaPoolExhausted
        expr: rate(pokea_pool_wait_seconds_total[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} keeps waiting for a connection to PostgreSQL."}
