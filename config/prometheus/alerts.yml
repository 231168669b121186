# Name this file under `rule_files` in prometheus.yml, and scrape the units in a job named kerbwatch.
# critical: the signal cannot rely on a unit, or someone may need help. warning: a unit needs a visit.
groups:
  - name: kerbwatch
    rules:
      - alert: KerbwatchDown
        expr: up{job="kerbwatch"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer: check its power, its network and its service"

      # It answers, but has no metrics of its own until its working loop has turned once.
      - alert: KerbwatchNotStarted
        expr: up{job="kerbwatch"} == 1 unless on (job, instance) kerbwatch_ok
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has not begun to watch"

      - alert: KerbwatchHung
        expr: kerbwatch_loop_age_seconds > 3
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.site }}: the working loop has stopped"

      # By site, so that one fault which turns into another does not start the wait again.
      - alert: KerbwatchFault
        expr: kerbwatch_ok == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.site }} cannot see, and calls all the time:
            {{- range printf "kerbwatch_fault{site=%q}" $labels.site | query | sortByLabel "fault" }}
            {{ .Labels.fault }}{{ with .Labels.crossing }} ({{ . }}){{ end }}{{ end }}

      # Short faults add up. A new unit has an hour in which to be commissioned.
      - alert: KerbwatchOftenInFault
        expr: avg_over_time(kerbwatch_ok[6h]) < 0.95 and kerbwatch_ok offset 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }} could see for only {{ $value | humanizePercentage }} of the last 6 hours"

      - alert: KerbwatchRestarting
        expr: changes(process_start_time_seconds{job="kerbwatch"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in half an hour"

      - alert: KerbwatchNoBroker
        expr: kerbwatch_broker_connected == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.site }} cannot reach its broker, so the signal hears nothing"

      - alert: KerbwatchPersonInRoad
        expr: kerbwatch_alarm{alarm="person_in_road"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.site }}: someone has stopped in the road at {{ $labels.crossing }}"

      - alert: KerbwatchCameraDown
        expr: kerbwatch_camera_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }}: the camera {{ $labels.camera }} is not believed"

      # Every alarm that has no rule of its own, those of later releases too.
      - alert: KerbwatchAlarm
        expr: kerbwatch_alarm{alarm!~"person_in_road|camera_down"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.site }}: {{ $labels.alarm }}
            {{- with $labels.crossing }} at {{ . }}{{ end }}{{ with $labels.camera }} on {{ . }}{{ end }}

      - alert: KerbwatchOverloaded
        expr: avg_over_time(kerbwatch_overloaded[15m]) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }} cannot keep up with its camera"

      - alert: KerbwatchHot
        expr: kerbwatch_temperature_celsius >= 80
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }} is at {{ $value }} °C, and may slow down"

      - alert: KerbwatchLosingEvents
        expr: increase(kerbwatch_events_dropped_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }} has a full outbox, so its counts will be short"
