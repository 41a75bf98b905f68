name: site
on:
  push:
    branches: [main]
    paths: ["leaderboards/**"]
  workflow_dispatch:
permissions:
  contents: read
  pages: write
  id-token: write
concurrency: site

jobs:
  publish:
    # The pages are committed, so this needs no data, and no annotation can get in.
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - run: mkdir public && cp -r leaderboards/index.html leaderboards/site public
      - uses: actions/upload-pages-artifact@v3
        with:
          path: public
      - id: deploy
        uses: actions/deploy-pages@v4
