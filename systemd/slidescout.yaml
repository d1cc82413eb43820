# Every key is optional; docs/settings.md lists them all.
# `slidescout calibrate --out` with this file adds the calibration, and keeps the rest.

scanner:
  field_um: [800, 800]
  overlap: [0.1, 0.1]
  # travel_um: [0, 0, 75000, 25000]

service:
  bind: tcp://127.0.0.1:5599
  watch: /srv/previews
  out: /var/lib/slidescout/out

# The review page needs the review extra.
# review:
#   bind: 127.0.0.1:5600
#   folder: /var/lib/slidescout/review
