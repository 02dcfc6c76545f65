import os
import subprocess

from server import PASSWORD

PROJECT = {
    "dbt_project.yml": """
name: shop
profile: shop
flags: {send_anonymous_usage_stats: false}
models: {shop: {+persist_docs: {relation: true, columns: true}}}
""",
    "seeds/sales.csv": "id,city,amount,day\n1,Oslo,2.5,2024-01-01\n2,Lima,4,2024-01-02\n",
    "models/large_sales.sql": "SELECT * FROM {{ ref('sales') }} WHERE amount > 3",
    "models/by_city.sql": """{{ config(materialized='table') }}
SELECT city, sum(amount) AS amount FROM {{ ref('large_sales') }} JOIN main.cities ON name = city GROUP BY city""",
    "models/history.sql": """{{ config(materialized='incremental', unique_key='id') }}
SELECT * FROM {{ ref('sales') }}
{% if is_incremental() %} WHERE day >= (SELECT max(day) FROM {{ this }}) {% endif %}""",
    "models/schema.yml": """
models:
  - name: history
    description: Every sale
    columns:
      - {name: id, description: Its number, data_tests: [unique, not_null]}
  - name: by_city
    columns:
      - name: city
        data_tests:
          - relationships: {arguments: {to: "ref('sales')", field: city}}
""",
}
PROFILE = """
shop:
  target: dev
  outputs:
    dev: {{type: postgres, host: 127.0.0.1, port: {}, user: merganser, password: {},
      dbname: lake, schema: shop, threads: 4}}
"""


def test_a_project_builds_twice(server, tmp_path):
    project = tmp_path / "project"
    for name, text in {**PROJECT, "profiles.yml": PROFILE.format(server.port, PASSWORD)}.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)

    def dbt(*words):
        env = {**os.environ, "DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
        done = subprocess.run(["dbt", *words], cwd=project, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout

    dbt("build")
    (project / "seeds/sales.csv").write_text(PROJECT["seeds/sales.csv"].replace(",4,", ",5,") + "3,Oslo,7,2024-01-03\n")
    dbt("build")
    dbt("docs", "generate")
    with server.connect() as connection:
        assert connection.execute("FROM shop.by_city ORDER BY city").fetchall() == [("Lima", 5), ("Oslo", 7)]
        assert connection.execute("SELECT amount FROM shop.history ORDER BY id").fetchall() == [(2.5,), (5,), (7,)]
        assert connection.execute("SELECT count(*) FROM shop.large_sales").fetchall() == [(2,)]
