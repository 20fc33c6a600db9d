{{ config(materialized='view') }}

with web_orders as (
    select * from {{ ref('stg_web_orders') }}
),

deliveries as (
    select * from {{ ref('deliveries_web_orders') }}
)

select
    web_orders.invoice_no,
    web_orders.stock_code as product_id,
    web_orders.description,
    web_orders.country,
    web_orders._event_date as dt,
    web_orders.invoice_date as sold_at,
    web_orders.quantity,
    web_orders._is_late,
    web_orders._built_in,
    -- The shop's export writes the id 17850 as 17850.0.
    regexp_replace(web_orders.customer_id, '\.0$', '') as customer_id,
    cast(web_orders.quantity * cast(web_orders.unit_price as decimal(18, 3)) as decimal(18, 3)) as amount,
    -- A web line has no id of its own, so it is known by its place in its file.
    deliveries.path || '#' || cast(web_orders._record_number as varchar) as sale_id
from web_orders
inner join deliveries on web_orders._delivery_id = deliveries.delivery_id
