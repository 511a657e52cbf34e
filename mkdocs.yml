# `mkdocs build` writes the site to build/site, and `mkdocs serve` shows it as you edit.
site_name: broomish
site_description: R's models and tests, with broom's tidy(), glance() and augment(), for Python
docs_dir: docs/website/static  # the hooks add the pages, each at its path in the repository
site_dir: build/site
use_directory_urls: false  # so that the site can also be read from a folder
watch: [README.md, CHANGELOG.md, docs, notebooks]

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: README.md
  - Guide:
      - Starting out:
          - docs/r-to-python.md
          - docs/data.md
          - docs/datasets.md
          - docs/formulas.md
          - docs/models.md
          - docs/plots.md
          - docs/tables.md
      - A first course:
          - docs/distributions.md
          - docs/tests.md
          - docs/resampling.md
          - docs/means.md
      - Checking a regression:
          - docs/regression-plots.md
          - docs/regression-tests.md
      - More models:
          - docs/counts-and-classes.md
          - docs/robust.md
          - docs/curves.md
          - docs/gls.md
          - docs/mixed.md
          - docs/statsmodels.md
  - Lessons:
      - All lessons: notebooks/README.md  # the notebooks follow it
  - Gallery: docs/gallery.md
  - Reference:
      - All names: docs/reference.md  # a page for each of its sections follows it
      - docs/api.md
  - About:
      - docs/differences.md
      - docs/accuracy.md
      - docs/performance.md
      - docs/timings.md
      - docs/architecture.md
      - CHANGELOG.md
      - Licence: LICENSE

hooks:
  - docs/website/pages.py
  - docs/website/lessons.py
  - docs/website/gallery.py
  - docs/website/reference.py
  - docs/website/dialect.py
  - docs/website/checks.py

theme:
  name: material
  font: false  # its fonts would come from another host
  palette: {primary: blue grey, accent: indigo}
  icon: {logo: material/broom}
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - search.highlight
extra_css: [style.css]

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      custom_templates: docs/website/templates
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/website/docstrings.py]
            heading_level: 3
            line_length: 88
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
