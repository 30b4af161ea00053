# `covocab site` adds the front page and the leaderboard to this, with the assets and a 404 page, and builds it.
site_name: covocab
use_directory_urls: false
plugins:
  - search: { separator: '[\s,;:()+·-]+|\.(?!\d)' }
  - offline
extra:
  polyfills: [assets/iframe-worker.js]
extra_css: [assets/site.css]
extra_javascript: [assets/vega.js, assets/tables.js, assets/charts.js]
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.top, toc.integrate]
  icon:
    logo: material/set-center
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
      toggle: { icon: material/weather-night, name: Dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      toggle: { icon: material/weather-sunny, name: Light }
markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }
nav:
  - Manual:
      - Installing: installing.md
      - Tutorial: tutorial.md
      - Commands: commands.md
      - Python interface: python.md
      - The site, figures and LaTeX: site.md
      - Suites: suites.md
      - Study designs: designs.md
      - Before you train: planning.md
      - Corpora: corpora.md
      - Submit a tokenizer: tokenizers.md
      - Regimes: regimes.md
      - Your own metrics: metrics.md
      - Other trainers: trainers.md
      - Language models: language-models.md
      - Encoders: encoders.md
      - GPUs and clusters: clusters.md
      - The paper's recipe: paper.md
      - Statistics: statistics.md
      - Records: records.md
      - Speed: speed.md
      - Architecture: architecture.md
