/*
 * RoCE NIC qtest: the properties that inject faults
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_QTEST_ROCE_NIC_FAULTS_H
#define TESTS_QTEST_ROCE_NIC_FAULTS_H

void add_fault_tests(void);

#endif
