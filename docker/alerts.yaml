# Prometheus alerting rules: list this file under rule_files. docs/reference/operations.md has the remedies.
groups:
  - name: exampled
    rules:
      - alert: ExampledOverloaded
        expr: rate(exampled_errors_total{code="overloaded"}[5m]) > 0
        for: 10m # Longer than the rate's window, so that a rollout or one burst does not fire it.
        labels: {severity: warning}
        annotations:
          summary: Requests get 503. Add replicas or memory, or send smaller batches.

      - alert: ExampledRefusingConnections
        expr: rate(exampled_refused_connections_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Connections meet the limit on {{ $labels.limit }}. Raise it, or add replicas.

      - alert: ExampledReloadFailed
        expr: exampled_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A restart would fail. Mend the file that the log names.

      - alert: ExampledInternalErrors
        expr: increase(exampled_errors_total{code=~"internal|out_of_memory"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Requests get 500. For out_of_memory, lower the budget; report internal as a bug.

      - alert: ExampledDroppingLogLines
        expr: increase(exampled_dropped_log_lines_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Log lines are lost. Look at what reads standard error, or at its disk.

      - alert: ExampledSkippingRecords
        expr: increase(exampled_skipped_records_total[10m]) > 0 # Raise it if some loss is normal.
        labels: {severity: warning}
        annotations:
          summary: Bad records are left out for spec "{{ $labels.spec }}". Run exampled validate on the files.

      # The rules above are silent about a daemon that is not scraped. These two are not.
      - alert: ExampledDown
        # The second half picks the targets that were this daemon, whatever their job is called.
        expr: up == 0 and ignoring (version, cpu) last_over_time(exampled_build_info[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Scrapes of {{ $labels.instance }} fail. Check that it runs, and the token and certificate.

      - alert: ExampledAbsent
        expr: absent(exampled_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No daemon is scraped. Check that one runs, and the scrape job and network policy.
