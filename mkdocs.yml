site_name: l2o-envs
site_dir: dist/site
use_directory_urls: false  # so that the pages open from a folder too
strict: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /repository/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra_css: [manual.css]

markdown_extensions:
  - def_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., baselines, agents, zoo, leaderboards]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warnings: false}  # settings are described without their types
            filters: ["!^_", "^__call__$"]
            merge_init_into_class: true
            separate_signature: true
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false

hooks:
  - manual/environments.py
  - manual/reference.py
  - manual/boards.py
  - manual/links.py
  - manual/tables.py
watch: [manual, README.md]

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/train-and-submit.md
      - tutorials/tune-your-solver.md
      - tutorials/choose-among-solvers.md
      - tutorials/fine-tune-and-publish.md
  - Environments:
      - Using them: environments.md
      - Routing:
          - environments/TSPConstruct.md
          - environments/TSPTwoOpt.md
          - environments/CVRPConstruct.md
          - environments/VRPNeighborhood.md
      - Graphs, packing and scheduling:
          - environments/VertexCover.md
          - environments/MaxCut.md
          - environments/Knapsack.md
          - environments/CraneScheduling.md
      - Solvers and instances:
          - environments/SolverSelection.md
          - environments/Configuration.md
          - environments/Portfolio.md
          - environments/InstanceGeneration.md
      - Inside a MIP solver:
          - environments/BnBHeuristic.md
          - environments/BnBBranching.md
          - environments/FeasibilityPump.md
  - Problems:
      - Travelling salesman: [solvers.md, neural-routing.md, heatmaps.md, learned-2-opt.md]
      - Vehicle routing: [vehicle-routing.md, neighborhoods.md, vrp-tuning.md]
      - Graphs: [graphs.md, s2v-dqn.md]
      - Knapsacks: [knapsack.md, knapsack-solvers.md]
      - cranes.md
      - Mixed-integer programs: [mip.md, branch-and-bound.md, branching.md, pump.md]
  - Select and tune:
      - Selection: [selection.md, run-data.md]
      - Tuning: [tuning.md, own-targets.md]
      - Portfolios: [portfolios.md, builders.md]
      - Instances: [hardening.md, instance-space.md, filling-gaps.md]
  - Agents: [agents.md, methods.md, tree-search.md, training.md, zoo.md]
  - Leaderboards:
      - leaderboards.md
      - Standings: standings/index.html
      - submitting.md
      - site.md
  - Reference:
      - commands.md
      - All options: reference/l2o.md
      - API:
          - l2o_envs: reference/l2o_envs.md
          - l2o_agents.sb3: reference/l2o_agents.sb3.md
          - l2o_zoo: reference/l2o_zoo.md
          - l2o_leaderboards: reference/l2o_leaderboards.md
          - reference/extending.md
      - formats.md
      - performance.md
  - Extend:
      - add-your-own.md
      - plugins.md
      - architecture.md
      - repository/CONTRIBUTING.md
      - repository/CHANGELOG.md
