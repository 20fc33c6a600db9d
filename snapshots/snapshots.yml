# Staging holds every version of a member, and each snapshot is keyed by version too. So a snapshot records
# when a version was learned, corrected or withdrawn, and none is lost between builds or put out of order.
snapshots:
  - name: snap_stores
    description: One row per version of a store and period in which weir held it so.
    relation: ref('stg_stores')
    config:
      unique_key: [store_id, updated_at]
      strategy: check
      check_cols: [name, region, country, currency]
      hard_deletes: invalidate
      pre_hook: "{{ weir.follow_types(ref('stg_stores')) }}"

  - name: snap_products
    description: One row per version of a product and period in which weir held it so.
    relation: ref('stg_products')
    config:
      unique_key: [product_id, updated_at]
      strategy: check
      check_cols: [name, category, list_price]
      hard_deletes: invalidate
      pre_hook: "{{ weir.follow_types(ref('stg_products')) }}"

  - name: snap_customers
    description: One row per version of a customer and period in which weir held it so.
    relation: ref('stg_customers')
    config:
      unique_key: [customer_id, updated_at]
      strategy: check
      check_cols: [name, email, country, birth_date, segment]
      hard_deletes: invalidate
      pre_hook: "{{ weir.follow_types(ref('stg_customers')) }}"
