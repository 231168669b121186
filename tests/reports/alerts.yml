rule_files: [../../config/prometheus/alerts.yml]
tests:
  - name: a sound unit with a short fault and one restart raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="kerbwatch",instance="a"}', values: 1x20 0 1x100}
      - {series: 'process_start_time_seconds{job="kerbwatch",instance="a"}', values: 1x20 2x101}
      - {series: 'kerbwatch_ok{job="kerbwatch",instance="a",site="a"}', values: 1x80 0x2 1x40}
      - {series: 'kerbwatch_temperature_celsius{site="a"}', values: 60x120}
      - {series: 'kerbwatch_events_dropped_total{site="a"}', values: 5x20 0x101}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: each trouble raises its own alert
    interval: 1m
    input_series:
      - {series: 'up{job="kerbwatch",instance="dead"}', values: 0x70}
      - {series: 'up{job="kerbwatch",instance="stuck"}', values: 1x70}
      - {series: 'up{job="other",instance="other"}', values: 0x70}
      - {series: 'process_start_time_seconds{job="kerbwatch",instance="stuck"}', values: 0+1x70}
      - {series: 'kerbwatch_ok{site="a"}', values: 1x60 0x9}
      - {series: 'kerbwatch_fault{site="a",fault="dark"}', values: _x61 1x6 stale}
      - {series: 'kerbwatch_fault{site="a",fault="kerb_hidden",crossing="north"}', values: _x68 1x2}
      - {series: 'kerbwatch_loop_age_seconds{site="a"}', values: 0+60x70}
      - {series: 'kerbwatch_broker_connected{site="a"}', values: 0x70}
      - {series: 'kerbwatch_camera_ok{site="a",camera="east"}', values: 0x70}
      - {series: 'kerbwatch_alarm{site="a",alarm="camera_down",camera="east"}', values: 1x70}
      - {series: 'kerbwatch_alarm{site="a",alarm="cameras_disagree",camera="west"}', values: 1x70}
      - {series: 'kerbwatch_alarm{site="a",alarm="person_in_road",crossing="north"}', values: _x70 1}
      - {series: 'kerbwatch_overloaded{site="a"}', values: 1x70}
      - {series: 'kerbwatch_temperature_celsius{site="a"}', values: 82x70}
      - {series: 'kerbwatch_events_dropped_total{site="a"}', values: 0+1x70}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="KerbwatchDown"}', value: 1}
          - {labels: '{alertname="KerbwatchNotStarted"}', value: 1}
          - {labels: '{alertname="KerbwatchHung"}', value: 1}
          - {labels: '{alertname="KerbwatchFault"}', value: 1}
          - {labels: '{alertname="KerbwatchOftenInFault"}', value: 1}
          - {labels: '{alertname="KerbwatchRestarting"}', value: 1}
          - {labels: '{alertname="KerbwatchNoBroker"}', value: 1}
          - {labels: '{alertname="KerbwatchPersonInRoad"}', value: 1}
          - {labels: '{alertname="KerbwatchCameraDown"}', value: 1}
          - {labels: '{alertname="KerbwatchAlarm"}', value: 1}
          - {labels: '{alertname="KerbwatchOverloaded"}', value: 1}
          - {labels: '{alertname="KerbwatchHot"}', value: 1}
          - {labels: '{alertname="KerbwatchLosingEvents"}', value: 1}
    alert_rule_test:
      - alertname: KerbwatchFault
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: critical, site: a}
            exp_annotations: {summary: "a cannot see, and calls all the time: kerb_hidden (north)"}
      - alertname: KerbwatchAlarm
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, site: a, alarm: cameras_disagree, camera: west}
            exp_annotations: {summary: "a: cameras_disagree on west"}
