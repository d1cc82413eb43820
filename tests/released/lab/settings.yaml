model: run/model.onnx
um_per_px: 100.0
calibration:
  px_to_um:
  - [0.0, 100.0, 2000.0]
  - [-100.0, 0.0, 80000.0]
  image_size: [750, 250]
  residual_um: 12.0
empty_holder: holder.png
barcode: true
scanner:
  field_um: [1200.0, 900.0]
  overlap: [0.15, 0.05]
  travel_um: [1000.0, 3000.0, 29000.0, 82000.0]
  keep_out_um:
  - [1000.0, 3000.0, 4000.0, 6000.0]
  pattern: stripes
  order: one-way
  fast_axis: y
  tile_seconds: 0.2
  focus_seconds: 1.5
  speed_um_per_s: 15000.0
  coverslip_side: lower
  xy_device: XY
profiles:
  default: {margin_um: 150}
  lab: {extends: pale, scan_all: false, sensitivity: 1.5, margin_um: 200, merge_um: 1500, fill_hole_mm2: 5, min_piece_mm2: 0.02,
    speck_mm2: 0.04, focus_spacing_um: 3500, focus_clearance_um: 250, max_focus_points: 60, blank_fields: 4, blank_clearance_um: 700,
    blank_separation_um: 2500, doubt_margin_um: 300, uncertain_mm2: 4, uncertain_share: 0.2, dirt_share: 0.05, pen_share: 0.4,
    ring_mm2: 4, stain_mm2: 0.2}
service:
  bind: tcp://127.0.0.1:5601
  keys: keys
  queue: 8
  watch: in
  out: answers
  exports: [useq, qupath]
  settle_seconds: 1.5
