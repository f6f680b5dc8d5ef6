provider "aws" {
  region = "eu-west-1"
}

resource "aws_iam_policy" "buckets" {
  name = "buckets"

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "s3:GetObject"
      Resource = [for index in range(100) : "arn:aws:s3:::exports-of-the-customer-number-${index}/*"]
    }]
  })
}
