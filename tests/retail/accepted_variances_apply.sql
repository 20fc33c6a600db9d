{{ config(severity='warn', meta={'dimension': 'consistency', 'feed': 'ledger', 'show_rows': true}) }}

select problem from {{ ref('int_ledger_variances') }}
where status = 'unused'
