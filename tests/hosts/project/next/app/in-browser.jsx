'use client';
import { useEffect, useState } from 'react';
import { check } from '../../check.js';

export function InBrowser() {
  const [result, setResult] = useState();
  useEffect(() => void check().then(setResult), []);
  return <output>{JSON.stringify(result)}</output>;
}
